format: 1
description: "A blend: a jig's lilt with some of jazz's notes"
blend:
  jig: 60%
  jazz: 40%
