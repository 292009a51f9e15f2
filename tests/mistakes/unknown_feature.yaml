format: 2
features:
  multiply: []
cpus:
  generic: [multipy]
