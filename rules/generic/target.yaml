format: 2
llvm: [22, 23]
target: generic
