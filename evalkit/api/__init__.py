"""What `import evalkit` offers to notebooks and scripts."""
