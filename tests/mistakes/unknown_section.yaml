format: 2
defin:
  a: 1
