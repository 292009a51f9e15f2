format: 1
llvm: 22
target: generic
