{% from "lastop/action.jinja" import cluster %}

release the packages:
  pkg.unheld:
    - pkgs: {{ cluster["lockedPackages"] | json }}
