"""What a person sees and hears: readout, page, pictures and sound."""
