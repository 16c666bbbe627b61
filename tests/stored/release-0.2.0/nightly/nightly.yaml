suite: london
samples: 3
history: history
panel: small
threshold: 0.9
