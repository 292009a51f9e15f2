format: 2
platforms:
  linus: [gnu]
