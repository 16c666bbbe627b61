suite: london
samples: 4
history: history
panel: small
