/* Programs include this, but all of the device API is in coprthr.h. */
