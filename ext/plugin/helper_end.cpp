// The helper's end of the link. It loads the plugin's own library for these, so the rings are written once.
#include "system.h"

static Link link;

// Returns the stamp of the plugin that started this helper, or 0 if there is none.
EXPORT uint32_t livestyle_attach(const char* ticket) {
    return link.attach(ticket) && link.shared->stamp == STAMP ? STAMP : 0;
}

EXPORT int64_t livestyle_frame() { return link.shared->frame.load(std::memory_order_acquire); }

// Reads up to `most` records from before `frame`, and returns how many.
EXPORT int32_t livestyle_read(Record* records, int32_t most, int64_t frame) {
    int32_t count = 0;
    while (count < most && link.shared->to_helper.read(records[count], frame - 1)) count++;
    return count;
}

// Returns how many of the records there was room for.
EXPORT int32_t livestyle_write(const Record* records, int32_t most) {
    int32_t count = 0;
    while (count < most && link.shared->from_helper.write(records[count])) count++;
    link.ring();
    return count;
}

EXPORT bool livestyle_wait(int32_t milliseconds) { return link.wait(milliseconds); }
