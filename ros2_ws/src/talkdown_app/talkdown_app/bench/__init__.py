"""`talkdown bench`: a module for each benchmark, named after it, with `measure(options: Options) -> Result`."""
