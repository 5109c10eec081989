{#- Its result holds what Python writes as JSON, and JSON does not allow. #}
odd:
  salt.runner:
    - name: odd.values
