format: 2
options:
  code-model: small
opcodes:
  G_ADD:
    - legalIf(option("code-modle") == "tiny")
