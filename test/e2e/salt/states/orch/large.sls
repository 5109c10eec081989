{#- Its result is larger than max_event_size. #}
large:
  cmd.run:
    - name: seq 400000
    - output_loglevel: quiet
