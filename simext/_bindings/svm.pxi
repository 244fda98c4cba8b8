# Bindings to csrc/svm.
