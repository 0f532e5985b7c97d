package com.acme.shop.catalog;

record Product(int id, String name, int cents) { }
