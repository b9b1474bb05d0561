"""The beat tracker: where the beats and bar lines of some playing lie. docs/beats.md explains it."""
