"""`kerasocr read --crops` in TensorFlow operations, for a server that runs no Python.

Only the second look at a line's doubtful stretches is left out. Each module follows one of the
reading core's, takes its constants from there, and is tested against it. Arrays are compared with
`tf.equal`, since the result of `==` has no known rank.
"""
