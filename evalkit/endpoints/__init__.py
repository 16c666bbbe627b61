"""A request in, a reply out: from a server in one of several protocols, or from a Python function."""
