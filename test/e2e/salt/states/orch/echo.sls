{#- Says pillar.words in its ID, and in the comment with which it fails. #}
{{ ("say " ~ pillar.words.public ~ " " ~ pillar.words.token) | json }}:
  test.configurable_test_state:
    - result: false
    - comment: {{ ("got " ~ (pillar.words | dictsort | map("last") | join(" "))) | json }}
