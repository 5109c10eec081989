z-first:
  salt.state:
    - tgt: m2
    - sls: minion.broken
    - concurrent: true
    - timeout: 600

a-dependant:
  test.nop:
    - require: [salt: z-first]

rescue:
  test.nop:
    - onfail: [salt: z-first]
