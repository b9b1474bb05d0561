format: 1
model: models/format-1.npz

# Choices to try, here or in a preset that extends this one:
# amount: 1          # 0 to 2; so are pitch, rhythm and density, each on its own
# mode: minor        # whatever mode is played
# scale: 1 2 3 5 6   # or a name, like major pentatonic
# sub-style: 1       # one of those that `livestyle inspect` shows
