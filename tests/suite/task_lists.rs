//! task_lists
