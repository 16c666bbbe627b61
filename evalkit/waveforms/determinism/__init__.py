"""What fixes a talker's audio."""
