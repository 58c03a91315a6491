"""From a recording to a species: windows, mel front end, encoder, integrated gradients."""
