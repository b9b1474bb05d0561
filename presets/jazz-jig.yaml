format: 1
description: A blend of a jig's lilt and some of jazz's notes
blend:
  jig: 60%
  jazz: 40%
