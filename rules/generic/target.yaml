format: 2
llvm: 22
target: generic
