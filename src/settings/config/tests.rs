//! Reading and merging, without a disk.
