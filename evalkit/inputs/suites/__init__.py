"""Read suites, which list what to ask a talker."""
