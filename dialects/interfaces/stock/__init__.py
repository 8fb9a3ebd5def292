"""The facts about xDSL's own dialects. The registry imports each module on first need."""
