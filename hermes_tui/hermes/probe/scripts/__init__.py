"""One module per job, each with `run(arguments) -> answer`.

They run on Hermes' interpreter, so they import only the standard library, Hermes, each other and `engine.lookup`.
"""
