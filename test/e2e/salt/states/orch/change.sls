file:
  file.managed:
    - name: /var/tmp/{{ pillar.tag }}
    - contents: changed

other: test.nop
