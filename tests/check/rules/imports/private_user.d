module imports.private_user;

import core.stdc.stdio;
