"""One module for each subcommand of `lowerdeck`, with a `main(arguments) -> int`."""
