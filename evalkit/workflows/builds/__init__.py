"""Plans that sample several builds of a talker: the sequential comparison and the bisection."""
