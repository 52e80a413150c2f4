//! host_permissions
