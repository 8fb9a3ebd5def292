"""What the back ends share: instruction selection, and the pipeline that runs each of them."""

PASSES: dict[str, str] = {"lowerdeck-codegen": "pipeline:Codegen"}
