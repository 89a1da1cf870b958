"""One module per job, each with `run(arguments) -> answer`. They import only the standard library and Hermes."""
