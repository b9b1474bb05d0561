format: 1
description: Classical, and always in the minor, whatever mode you play in
extends: classical
mode: minor
