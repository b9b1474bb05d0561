"""The VST3 and LV2 plugin: its installer, and the helper process that runs the engine for it."""
