//! What the unit tests of the parts share.
