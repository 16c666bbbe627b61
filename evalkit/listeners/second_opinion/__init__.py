"""The second opinion: any CTC phoneme model, heard beside the panel."""
