{# It renders to nothing. #}
