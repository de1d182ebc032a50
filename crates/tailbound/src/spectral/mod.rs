//! Gaps of finite chains.
