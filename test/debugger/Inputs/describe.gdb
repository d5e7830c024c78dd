deadbyte describe Stale + 3
deadbyte describe &Live[39]
deadbyte describe Live + 40
deadbyte describe Large + 4096
deadbyte describe &Live
deadbyte describe 0xcdcdcdcdcdcdcdcd
