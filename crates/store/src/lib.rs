//! Keeps batches, and answers a query with a profile.
