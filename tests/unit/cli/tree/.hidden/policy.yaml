conditions: Ready
