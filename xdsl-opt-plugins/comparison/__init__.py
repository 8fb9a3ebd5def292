"""`lowerdeck compare`: what two pipelines make of one corpus."""
