"""The agent protocol, agent loading and the one game-playing loop."""
