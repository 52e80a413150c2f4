//! plan_readings
