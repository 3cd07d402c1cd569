"""`kerasocr read --crops --fast` in TensorFlow operations, for a server that runs no Python.

Each module follows one of the reading core's, takes its constants from there, and is tested
against it. Arrays are compared with `tf.equal`, since the result of `==` has no known rank.
"""
