"""What a call from Python into compiled code runs on."""
